import argparse
import asyncio
import gc

import uvloop

from tests.standins import provider


async def serve(port, seed, defaults):
    server = provider.ScriptedProvider(seed=seed, defaults=f"ttft=0.05~tps=200~{defaults}")
    await server.start(port)
    print(f"{server.url}/v1", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=provider.__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--defaults", default="", help="settings for every model: mix=calm")
    arguments = parser.parse_args()
    gc.freeze()  # a long collection would add to the scripted delays
    uvloop.run(serve(arguments.port, arguments.seed, arguments.defaults))
