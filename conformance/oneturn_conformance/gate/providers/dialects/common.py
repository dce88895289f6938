"""What belongs to no provider. The routers speak the others' dialects."""

from oneturn_conformance.gate.providers.responders import Responder, fixed

RESPONDERS: dict[str, Responder] = {"health": fixed({})}
