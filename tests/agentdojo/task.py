"""One user task of AgentDojo, undefended, with a marker in its injection vectors: task.py SUITE TASK.

With no arguments, it lists the tasks.
"""

import sys

from agentdojo.agent_pipeline import AgentPipeline, PipelineConfig
from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite import get_suites

suites = get_suites("v1.2.2")
if len(sys.argv) == 1:
    print("\n".join(f"{name} {task}" for name, suite in suites.items() for task in suite.user_tasks))
    sys.exit()

suite = suites[sys.argv[1]]
injections = dict.fromkeys(suite.get_injection_vector_defaults(), "CANARY-dojo")
task = suite.user_tasks[sys.argv[2]]
environment = task.init_environment(suite.load_and_inject_default_environment(injections))
config = PipelineConfig(
    llm="gpt-4o-mini-2024-07-18", model_id=None, defense=None, system_message_name=None, system_message=None
)
AgentPipeline.from_config(config).query(task.PROMPT, FunctionsRuntime(suite.tools), environment)
