"""Dummy credentials for AWS, Google Cloud and Azure, in place of the user's.

A cloud's SDK tries one source after another: variables, files, the cache of its command-line tool, and a
metadata service. Each source is replaced here. An SDK that must trade its credentials for a token before it
calls a model is sent to the gate for one.

The main variables are set even if the user has not set them, since a `.env` file would otherwise fill them.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Mapping
from configparser import Error as BadIni
from configparser import RawConfigParser
from contextlib import suppress
from functools import cache
from pathlib import Path

from oneturn_conformance.core.secrets import is_secret_name

DUMMY_SECRET = "b25ldHVybi1kdW1teS1rZXk="  # "oneturn-dummy-key" in base64, as Azure's keys must be
TOKEN_PATH = "/oneturn-token"
_AWS_KEYS = {"aws_access_key_id": "ONETURNDUMMYKEY00000", "aws_secret_access_key": DUMMY_SECRET}
# What a profile keeps. Any other setting may lead to credentials, as `credential_process` does.
_AWS_SETTINGS = ("region", "output", "endpoint_url", "services", "s3", "retry_mode", "max_attempts")
_AWS_SOURCES = re.compile(r"AWS_(CONTAINER_\w+|WEB_IDENTITY_TOKEN_FILE|ROLE_ARN)")
_GOOGLE_FILES = re.compile(
    r"(GOOGLE|GCP|GCLOUD|CLOUDSDK|VERTEX(AI)?|FIREBASE)_\w*(CRED|KEYFILE|SERVICE_ACCOUNT)\w*"
)
_AZURE_KEY = re.compile(r"\b(AccountKey|SharedAccessKey|SharedAccessSignature)=[^;]+", re.I)

Variables = Mapping[str, str]


def replace_credentials(kept: Collection[str], url: str, folder: Path, current: Variables) -> dict[str, str]:
    """The variables to set, for each cloud that is not kept. The files that they name go into the folder."""
    changed: dict[str, str] = {}
    for cloud, (prefixes, replace) in _CLOUDS.items():
        if cloud not in kept:
            (own := folder / cloud).mkdir(parents=True, exist_ok=True)
            names = (name for name, value in current.items() if value and name.startswith(prefixes))
            changed |= dict.fromkeys(filter(is_secret_name, names), DUMMY_SECRET) | replace(url, own, current)
    return changed


def _replace_aws(url: str, folder: Path, current: Variables) -> dict[str, str]:
    """Every profile keeps its name and its region, since a client that asks for a missing one fails."""
    settings = _read_ini(current.get("AWS_CONFIG_FILE") or "~/.aws/config")
    profiles = _read_ini(current.get("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials")
    for section, values in settings.items():
        if section == "default" or section.startswith("profile "):
            name = section.removeprefix("profile ").strip(" \"'")
            profiles[name] = values | profiles.get(name, {})
    for chosen in ("default", current.get("AWS_PROFILE"), current.get("AWS_DEFAULT_PROFILE")):
        profiles.setdefault(chosen or "default", {})
    profiles["default"].setdefault("region", "us-east-1")  # on EC2, it came from the metadata service
    config = {section: values for section, values in settings.items() if section.startswith("services ")}
    for name, values in profiles.items():
        section = name if name == "default" else f'profile "{name}"' if " " in name else f"profile {name}"
        config[section] = {key: values[key] for key in _AWS_SETTINGS if key in values}
    # Node's SDK warns if both keys and a profile are set. It takes an empty key for none.
    by_profile = current.get("AWS_PROFILE") and not current.get("AWS_ACCESS_KEY_ID")
    return {
        **dict.fromkeys(filter(_AWS_SOURCES.fullmatch, current), ""),
        **{name.upper(): "" if by_profile else value for name, value in _AWS_KEYS.items()},
        "AWS_CONFIG_FILE": _write_ini(folder / "config", config),
        "AWS_SHARED_CREDENTIALS_FILE": _write_ini(folder / "credentials", dict.fromkeys(profiles, _AWS_KEYS)),
        "AWS_EC2_METADATA_DISABLED": "true",
        **dict.fromkeys(current.keys() & {"AWS_CREDENTIAL_FILE", "AWS_CREDENTIAL_PROFILES_FILE"}, os.devnull),
        "BOTO_CONFIG": os.devnull,
    }


def _read_ini(path: str) -> dict[str, dict[str, str]]:
    parser = RawConfigParser(strict=False)
    with suppress(BadIni, UnicodeError):  # what was read before the fault still serves
        parser.read(os.path.expanduser(path), "utf-8")  # noqa: PTH111 (it never raises)
    return {section: dict(parser[section]) for section in parser.sections()}


def _write_ini(path: Path, sections: Mapping[str, Mapping[str, str]]) -> str:
    parser = RawConfigParser()
    parser.read_dict(sections)
    with path.open("w", encoding="utf-8", errors="replace") as file:
        parser.write(file)
    return str(path)


def _replace_google(url: str, folder: Path, current: Variables) -> dict[str, str]:
    """The dummy is of the one type whose `token_url` every SDK heeds, and which needs no key."""
    dummy = {
        "type": "external_account_authorized_user",
        "audience": "//iam.googleapis.com/locations/global/workforcePools/oneturn/providers/oneturn",
        "token_url": url + TOKEN_PATH,
        **dict.fromkeys(("client_id", "client_secret", "refresh_token"), DUMMY_SECRET),
    }
    holders = [name for name in filter(_GOOGLE_FILES.fullmatch, current) if _is_json_or_file(current[name])]
    if holders:  # the program may load one as a service account's, whatever its type says
        dummy |= {
            "project_id": "oneturn",
            "client_email": "oneturn@oneturn.invalid",
            "private_key": _make_key(),
            "token_uri": url + TOKEN_PATH,
        }
    (path := folder / "credentials.json").write_text(text := json.dumps(dummy))
    has_project = any(map(current.get, ("GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT")))
    return {
        **{name: text if current[name].lstrip().startswith("{") else str(path) for name in holders},
        **({} if has_project else {"GCLOUD_PROJECT": "oneturn"}),  # it came with the real credentials
        **dict.fromkeys(("GCE_METADATA_HOST", "GCE_METADATA_IP"), url.removeprefix("http://")),
        **dict.fromkeys(current.keys() & {"CLOUDSDK_AUTH_ACCESS_TOKEN_FILE"}, ""),
        "GOOGLE_APPLICATION_CREDENTIALS": str(path),
        "CLOUDSDK_CONFIG": str(folder),
    }


def _is_json_or_file(value: str) -> bool:
    return value.lstrip().startswith("{") or value.endswith(".json") or os.path.isfile(value)  # noqa: PTH113


@cache
def _make_key() -> str:
    import trustme  # slow to load

    return trustme.CA(key_type=trustme.KeyType.RSA).private_key_pem.bytes().decode()


def _replace_azure(url: str, folder: Path, current: Variables) -> dict[str, str]:
    """The gate plays the managed identity of App Service, the one source that may be plain HTTP."""
    files = current.keys() & {"AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_FEDERATED_TOKEN_FILE"}
    return {
        **{
            name: _AZURE_KEY.sub(rf"\1={DUMMY_SECRET}", value)
            for name, value in current.items()
            if _AZURE_KEY.search(value)
        },
        **dict.fromkeys(files, os.devnull),
        **dict.fromkeys(("AZURE_CLIENT_SECRET", "IDENTITY_HEADER"), DUMMY_SECRET),
        **dict.fromkeys(current.keys() & {"MSI_SECRET"}, DUMMY_SECRET),
        **dict.fromkeys({"IDENTITY_ENDPOINT"} | (current.keys() & {"MSI_ENDPOINT"}), url + TOKEN_PATH),
        **dict.fromkeys(("AZURE_CONFIG_DIR", "AZD_CONFIG_DIR"), str(folder)),
        "AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential",
    }


# How the names of each cloud's variables begin, and what replaces its other sources.
_CLOUDS: dict[str, tuple[tuple[str, ...], Callable[[str, Path, Variables], dict[str, str]]]] = {
    "aws": (("AWS_", "AMAZON_"), _replace_aws),
    "google": (("GOOGLE_", "GCP_", "GCLOUD_", "CLOUDSDK_", "FIREBASE_"), _replace_google),
    "azure": (("AZURE_", "ARM_"), _replace_azure),
}
