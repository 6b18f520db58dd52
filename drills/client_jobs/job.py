"""The main job with each Python client. With the argument `down`, print each one's error."""

import asyncio
import sys

from doxa import AsyncDoxaClient, DoxaClient, UnreachableError

HISTORY = [
    {"role": "user", "content": "I have a severe peanut allergy."},
    {"role": "assistant", "content": "Noted."},
]


def job() -> None:
    with DoxaClient() as client:
        user = client.for_user("python/zoë\n1")
        assert [user.add(HISTORY, conversation="c1").added for _ in range(2)] == [2, 0]
        assert "peanut" in user.context("Give me a satay recipe", profile=True).text
        user.learn("The user lives in Porto")
        assert user.learn("The user now lives in Ghent").outcome == "superseded"
        answer = user.ask("Where does the user live?")
        assert "Ghent" in (answer.text or "")
        assert not answer.notices, answer.notices  # so the models were there
        assert user.ask("What is the user's shoe size?").abstained
        assert not client.for_user("another").recall("Ghent")


async def awaited_job() -> None:
    async with AsyncDoxaClient() as client:
        user = client.for_user(user_id := "async/zoë\n1")
        await user.add(HISTORY)
        assert "peanut" in ((await user.ask("What allergy do I have?")).text or "")
        assert "peanut" in (await client.export_user(user_id)).text
        await client.erase_user(user_id)
        assert not await user.recall("peanut")


if __name__ == "__main__":
    for each in job, lambda: asyncio.run(awaited_job()):
        try:
            each()
        except UnreachableError as error:
            if "down" not in sys.argv:
                raise
            print(error)
