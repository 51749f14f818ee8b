"""One call, as each family of models writes it when its server does not parse it."""

import json

from runtime.agent.tools.tool import Arguments, Tool
from runtime.agent.tools.toolbox import Toolbox

TOOLBOX = Toolbox([Tool(name, "", Arguments, None) for name in ("schedule", "memory")], None)
TIMER = {"op": "add", "kind": "timer", "text": "Tea (it's {hot}), 3 < 5", "in_seconds": 300}


def forms(name, arguments):
    """By family. The arguments' values are strings and numbers."""
    given = json.dumps(arguments)
    whole = json.dumps({"name": name, "arguments": arguments})
    keywords = ", ".join(f"{key}={value!r}" for key, value in arguments.items())

    def each(form):
        return "".join(form.format(key, value) for key, value in arguments.items())

    def gemma(quote):
        values = {
            k: f"{quote}{v}{quote}" if isinstance(v, str) else v for k, v in arguments.items()
        }
        return f"call:{name}{{{','.join(f'{key}:{value}' for key, value in values.items())}}}"

    qwen = f"<function={name}>\n" + each("<parameter={}>\n{}\n</parameter>\n") + "</function>"
    invoke = f'<invoke name="{name}">\n' + each('<parameter name="{}">{}</parameter>\n')
    dsml = each('<｜DSML｜parameter name="{}" string="true">{}</｜DSML｜parameter>\n')
    glm = each("<arg_key>{}</arg_key>\n<arg_value>{}</arg_value>\n")
    begin, end = (
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>",
        "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    )
    function = {"type": "function", "function": {"name": name, "arguments": given}}
    return {
        "hermes": f"<tool_call>\n{whole}\n</tool_call>",
        "hermes, unclosed": f"<tool_call>{whole}",
        "hermes, as Python": f"<tool_call>{ {'arguments': arguments, 'name': name} }</tool_call>",
        "hermes, fenced": f"<tool_call>\n```json\n{whole}\n```\n</tool_call>",
        "qwen3-coder": f"<tool_call>\n{qwen}\n</tool_call>",
        "qwen3-coder, unopened": f"{qwen}\n</tool_call>",
        "llama": f"<|python_tag|>{whole.replace('arguments', 'parameters')}<|eom_id|>",
        "llama, element": f"<function={name}>{given}</function>",
        "llama, Python": f"[{name}({keywords})]",
        "lfm": f"<|tool_call_start|>[{name}({keywords})]<|tool_call_end|>",
        "mistral, list": f"[TOOL_CALLS] [{whole}]",
        "mistral": f"[TOOL_CALLS]{name}[ARGS]{given}",
        "mistral, with an id": f"[TOOL_CALLS]{name}[CALL_ID]a1b2c3d4e[ARGS]{given}",
        "deepseek 3": f"{begin}function<｜tool▁sep｜>{name}\n```json\n{given}\n```{end}",
        "deepseek 3.1": f"{begin}{name}<｜tool▁sep｜>{given}{end}",
        "deepseek 4": f'<｜DSML｜tool_calls>\n<｜DSML｜invoke name="{name}">\n{dsml}'
        "</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
        "gemma 3": f"```tool_code\nprint(default_api.{name}({keywords}))\n```",
        "gemma 4": "<|tool_call>" + gemma('<|"|>') + "<tool_call|>",
        "functiongemma": f"<start_function_call>{gemma('<escape>')}<end_function_call>",
        "glm": f"<tool_call>{name}\n{glm}</tool_call>",
        "kimi": f"<|tool_calls_section_begin|><|tool_call_begin|>functions.{name}:0"
        f"<|tool_call_argument_begin|>{given}<|tool_call_end|><|tool_calls_section_end|>",
        "harmony": f"<|channel|>commentary to=functions.{name} <|constrain|>json<|message|>{given}"
        "<|call|>",
        "harmony, role first": f"to=functions.{name}<|channel|>commentary json<|message|>{given}",
        "claude": f"<function_calls>\n{invoke}</invoke>\n</function_calls>",
        "minimax": f"<minimax:tool_call>\n{invoke}</invoke>\n</minimax:tool_call>",
        "nemotron": f"<TOOLCALL>[{whole}]</TOOLCALL>",
        "phi": f"functools[{whole}]",
        "llama, element unfinished": f"<function={name}{given}</function>",
        "mistral, with no tokens": f"{name}{given}",
        "kimi, with no tokens": f"functions.{name}:0{given}",
        "gemma, with no call tokens": gemma('<|"|>'),
        "react": f"Action: {name}\nAction Input: {given}",
        "its own element": f"<{name}>{given}</{name}>",
        "bare": whole,
        "bare, as the API's": json.dumps({"tool_calls": [function]}, indent=2),
        "bare Python": f"{name}({keywords})",
    }
