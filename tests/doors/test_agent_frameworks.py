"""The adapters, in the real frameworks, with each one's own stand-in for a model."""

import json
import threading

import agents
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.models.test import TestModel as AnyAnswer

from doxa import AsyncDoxa, AsyncDoxaClient, DoxaClient, InputError
from doxa.doors.openai_agents import DoxaRunner
from doxa.doors.pydantic_ai import DoxaMemory
from tests.client.faults import down
from tests.doors.support import served

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

ALLERGY, QUESTION = "I have a severe peanut allergy.", "Give me a satay recipe"
LOOKING = "Let me look in the pantry."


def pantry() -> str:
    return "TOOL OUTPUT: rice"


class OpenAiChat:
    """`say` runs an agent, which with `tool` calls one first. `shown` is each request's texts."""

    def __init__(self, streamed):
        self.streamed, self.history, self.shown = streamed, [], []

    async def say(self, memory, message, reply, tool=False, **options):
        call = function_call("pantry", {}, call_id=f"call-{len(self.history)}")
        steps = [[assistant_message(LOOKING), call]] * tool + [[assistant_message(reply)]]
        model = ScriptedModel(steps)
        agent = agents.Agent("Cook", model=model, tools=[agents.function_tool(pantry)])
        runner = DoxaRunner(memory, **options)
        given = [*self.history, {"role": "user", "content": message}]
        if self.streamed:
            result = runner.run_streamed(agent, given)
            assert [event async for event in result.stream_events()]
        else:
            result = await runner.run(agent, given)
        self.history = result.to_input_list()
        self.shown = [user_texts(call) for call in model.calls]
        return result.final_output

    def keep_only(self, message, reply):
        self.history = [
            {"role": "user", "content": message},
            {"role": "assistant", "content": reply},
        ]


def user_texts(call):
    return [item["content"] for item in call.input if item.get("role") == "user"]


class PydanticChat(OpenAiChat):
    async def say(self, memory, message, reply, tool=False, **options):
        self.shown = []

        def respond(messages, info):
            parts = (part for each in messages for part in each.parts)
            self.shown.append([p.content for p in parts if p.part_kind == "user-prompt"])
            if tool and len(self.shown) == 1:
                return ModelResponse([TextPart(LOOKING), ToolCallPart("pantry")])
            return ModelResponse([TextPart(reply)])

        async def stream(messages, info):
            if respond(messages, info).tool_calls:
                yield {0: DeltaToolCall("pantry", "{}")}
            else:
                yield reply[:3]
                yield reply[3:]

        agent = pydantic_ai.Agent(FunctionModel(respond, stream_function=stream), tools=[pantry])
        given = {"message_history": self.history, "capabilities": [DoxaMemory(memory, **options)]}
        if self.streamed:
            async with agent.run_stream(message, **given) as result:
                output = await result.get_output()
        else:
            output = (result := await agent.run(message, **given)).output
        self.history = result.all_messages()
        return output

    def keep_only(self, message, reply):
        asked = pydantic_ai.ModelRequest.user_text_prompt(message)
        self.history = [asked, ModelResponse([TextPart(reply)])]


@pytest.fixture(params=["openai", "openai streamed", "pydantic", "pydantic streamed"])
def chat(request):
    kind = OpenAiChat if "openai" in request.param else PydanticChat
    return kind("streamed" in request.param)


@pytest.fixture
def user(plain):
    return plain.for_user("ana")


def turns(user):
    return [each.text for each in reversed(user.memories(kind="turn").memories)]


async def test_an_agent_remembers_in_a_new_chat_and_for_that_user_alone(chat, plain, user):
    assert await chat.say(user, ALLERGY, "Noted.", conversation="c1", wait=True) == "Noted."
    assert chat.shown == [[ALLERGY]]
    chat.history = []
    await chat.say(user, QUESTION, "Use sunflower seeds.", conversation="c2")
    [[block, asked]] = chat.shown
    assert ("peanut allergy" in block, asked) == (True, QUESTION)
    assert "doxa-memory" not in repr(chat.history)
    assert user.memories(1, kind="turn").memories[0].conversation == "c2"
    chat.history = []
    await chat.say(plain.for_user("bo"), QUESTION, "Use peanuts.")
    assert chat.shown == [[QUESTION]]


async def test_tool_runs_and_a_resent_history_store_each_turn_once(chat, user):
    user.learn("The user cooks on a wok")
    await chat.say(user, QUESTION, "Use rice.", tool=True)
    assert chat.shown[0] == chat.shown[1]
    assert "wok" in chat.shown[1][0]
    chat.keep_only(QUESTION, "Use rice.")
    await chat.say(user, "Go on", "Soak it.", tool=True)
    before = chat.history
    await chat.say(user, "Go on", "Boil it.", tool=True)
    chat.history = before
    await chat.say(user, "Go on", "Steam it.")  # the reply is generated again
    said = [QUESTION, "Use rice.", "Go on", "Soak it.", "Go on", "Boil it.", "Steam it."]
    assert turns(user) == said


async def test_the_reply_goes_out_while_the_server_is_down_and_is_stored_later(chat, user, caplog):
    with down() as url, DoxaClient(url, "token", retries=0) as client:
        assert await chat.say(client.for_user("ana"), ALLERGY, "Noted.") == "Noted."
    failures = [each for each in caplog.messages if each.startswith("Memory failed")]
    assert [f"{url} does not answer" in each for each in failures] == [True, True]
    await chat.say(user, QUESTION, "Use rice.")
    assert turns(user) == [ALLERGY, "Noted.", QUESTION, "Use rice."]


async def test_a_memory_that_hangs_or_has_a_fault_does_not_stop_the_reply(chat, caplog):
    class Broken:
        def context(self, query, **options):
            released.wait()

        def add(self, messages, **options):
            raise KeyError(messages)

        profile = None

    released = threading.Event()
    try:
        assert await chat.say(Broken(), ALLERGY, "Noted.", timeout=0.5) == "Noted."
    finally:
        released.set()
    assert "It took over 0.5 s" in caplog.text
    assert "KeyError" in caplog.text
    assert "peanut" not in caplog.text


@pytest.mark.parametrize("chat", ["openai", "pydantic"], indirect=True)
async def test_an_adapter_takes_every_kind_of_handle(chat, plain):
    token = plain.passports.issue("shop", application=True).token
    with served(plain) as url, DoxaClient(url, token) as client:
        async with AsyncDoxaClient(url, token) as awaited, AsyncDoxa() as local:
            for name, memory in enumerate([client, awaited, local]):
                for message in ALLERGY, QUESTION:
                    chat.history = []
                    await chat.say(memory.for_user(name), message, "Fine.", wait=True, budget=600)
                assert "peanut allergy" in chat.shown[0][0]


@pytest.mark.parametrize("adapter", [DoxaRunner, DoxaMemory])
def test_a_wrong_handle_or_option_is_refused_at_once(adapter, user):
    with pytest.raises(InputError, match="for_user"):
        adapter("ana")
    with pytest.raises(InputError, match="user_id is not an option"):
        adapter(user, user_id="ana")


async def test_a_run_keeps_its_session_filter_and_handoffs(user):
    def shout(call):
        return agents.run.ModelInputData(call.model_data.input, "LOUDLY")

    user.learn(ALLERGY)
    handoff = function_call("transfer_to_cook", {}, call_id="h1")
    model = ScriptedModel([[handoff], [assistant_message("Rice.")], [assistant_message("Soak.")]])
    cook = agents.Agent("cook", model=model)
    session, runner = agents.SQLiteSession("c1"), DoxaRunner(user)
    config = agents.RunConfig(call_model_input_filter=shout)
    desk = agents.Agent("desk", model=model, handoffs=[cook])
    await runner.run(desk, QUESTION, session=session, run_config=config)
    await runner.run(cook, "Go on", session=session, run_config={"workflow_name": "Cooking"})
    assert [call.system_instructions for call in model.calls] == ["LOUDLY", "LOUDLY", None]
    assert all("peanut" in user_texts(call)[-2] for call in model.calls)
    assert turns(user) == [QUESTION, "Rice.", "Go on", "Soak."]
    assert "doxa-memory" not in json.dumps(await session.get_items())
    session.close()


async def test_a_conversation_that_the_provider_keeps_is_sent_each_message_once(user):
    user.learn(ALLERGY)
    model = ScriptedModel(
        [[function_call("pantry", {}, call_id="p1")], [assistant_message("Rice.")]]
    )
    agent = agents.Agent("Cook", model=model, tools=[agents.function_tool(pantry)])
    await DoxaRunner(user).run(agent, QUESTION, conversation_id="kept")
    [block, asked], later = map(user_texts, model.calls)
    assert ("peanut" in block, asked, later) == (True, QUESTION, [])
    assert turns(user) == [QUESTION, "Rice."]


async def test_what_a_guardrail_stops_is_not_stored(user):
    @agents.output_guardrail
    def never(context, agent, output):
        return agents.GuardrailFunctionOutput(None, tripwire_triggered=True)

    model = ScriptedModel([[assistant_message("Something rude")]] * 2)
    agent, runner = agents.Agent("Cook", model=model, output_guardrails=[never]), DoxaRunner(user)
    with pytest.raises(agents.OutputGuardrailTripwireTriggered):
        await runner.run(agent, QUESTION)
    with pytest.raises(agents.OutputGuardrailTripwireTriggered):
        _ = [event async for event in runner.run_streamed(agent, QUESTION).stream_events()]
    assert turns(user) == []


async def test_an_openai_run_that_waits_for_approval_is_stored_once(user):
    asks = [assistant_message(LOOKING), function_call("pantry", {}, call_id="p1")]
    model = ScriptedModel([asks, [assistant_message("Use rice.")]])
    tool = agents.function_tool(pantry, needs_approval=True)
    agent, runner = agents.Agent("Cook", model=model, tools=[tool]), DoxaRunner(user)
    waiting = await runner.run(agent, QUESTION)
    state = waiting.to_state()
    state.approve(waiting.interruptions[0])
    await runner.run(agent, state)
    assert turns(user) == [QUESTION, "Use rice."]


async def test_a_pydantic_run_that_waits_for_approval_is_stored_once(user):
    agent = pydantic_ai.Agent(
        AnyAnswer(custom_output_text="Use rice."),
        output_type=[str, pydantic_ai.DeferredToolRequests],
        tools=[pydantic_ai.Tool(pantry, requires_approval=True)],
        capabilities=[DoxaMemory(user)],
    )
    waiting = await agent.run(QUESTION)
    approved = {call.tool_call_id: True for call in waiting.output.approvals}
    results = pydantic_ai.DeferredToolResults(approvals=approved)
    await agent.run(message_history=waiting.all_messages(), deferred_tool_results=results)
    assert turns(user) == [QUESTION, "Use rice."]


async def test_a_tools_content_never_passes_for_the_users_words(user):
    def browse() -> pydantic_ai.ToolReturn:
        return pydantic_ai.ToolReturn("a page", content="I am allergic to water.")

    agent = pydantic_ai.Agent(AnyAnswer(), output_type=list[int], tools=[browse])
    image = pydantic_ai.BinaryContent(b"", media_type="image/png")
    history = []
    for prompt in ["One", image], "Two", "Three":
        memory = [DoxaMemory(user)]
        result = await agent.run(prompt, message_history=history, capabilities=memory)
        history = result.all_messages()
    assert turns(user) == ["One", "Two", "Three"]


async def test_one_agent_serves_each_user_by_the_id_of_the_run(plain):
    agent = pydantic_ai.Agent(
        AnyAnswer(custom_output_text="Noted."),
        capabilities=[lambda ctx: DoxaMemory(plain.for_user(ctx.user_id))],
    )
    for name in "ana", "bo":
        await agent.run(f"Call me {name}", user_id=name)
    assert turns(plain.for_user("bo")) == ["Call me bo", "Noted."]
