"""The main job, in a scratch store that is deleted afterwards. The chat is invented."""

import secrets
import tempfile
from pathlib import Path

from doxa import Doxa


def main(memory: Doxa) -> None:
    imported = memory.import_files(Path(__file__).with_name("chat.jsonl"), project="shop")
    port = memory.learn("The API runs on port 8080", project="shop")
    memory.learn("Probe localhost:8080/healthz", depends_on=[port.id], project="shop")
    print(f"Stored {imported.added} turns of a chat, a fact, and a conclusion from it.")

    correction = memory.learn("The API now runs on port 9090", project="shop")
    print(f"\nlearn: {correction.text}")
    for changed in (*correction.related, *correction.affected):
        print(f"  [{changed.status}] {changed.text}")

    for query in ("Where do we keep pictures?", "What went wrong on 13 March 2025?"):
        print(f"\nrecall: {query}")
        for hit in memory.recall(query, limit=2, project="shop"):
            print(f"  {hit.score:.2f}  {hit.at:%Y-%m-%d}  {hit.speaker or hit.kind}: {hit.text}")

    for question in ("Which port does the API use?", "What is our refund policy?"):
        answer = memory.ask(question, project="shop")
        print(f"\nask: {question}")
        print("  I don't know." if answer.abstained else f"  {answer.citations[0].text}")

    secret = memory.learn("The codeword is plumtrellis", project="shop")
    memory.forget(secret.id)
    print(f"\nforget: {secret.text}\n  It is now {memory.get(secret.id).status}.")

    result = memory.verify()
    print(f"\nverify: {'ok' if result.ok else result.problem}, {result.events} events")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        store, checkpoints = Path(scratch, "store"), Path(scratch, "checkpoints")
        with Doxa(store, key=secrets.token_hex(32), checkpoints=checkpoints) as scratch_memory:
            main(scratch_memory)
