import argparse
import asyncio

from tests.standins import provider


async def serve(port, seed):
    server = provider.ScriptedProvider(seed=seed, defaults="ttft=0.05~tps=200")
    await server.start(port)
    print(f"{server.url}/v1", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=provider.__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--seed", default="1")
    arguments = parser.parse_args()
    asyncio.run(serve(arguments.port, arguments.seed))
