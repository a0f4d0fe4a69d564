"""A 30 Hz server tick. A client on this machine talks to it between the frames."""

import asyncio

from steadyframe import Loop

inbox = []


async def serve(reader, writer):
    async for line in reader:
        inbox.append(line.decode().strip())
    writer.close()


async def player(port):
    _, writer = await asyncio.open_connection("127.0.0.1", port)
    for move in ("left", "jump", "right", "quit"):
        await asyncio.sleep(0.3)
        writer.write(f"{move}\n".encode())
    writer.close()


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    async with server, asyncio.TaskGroup() as tasks:
        tasks.create_task(player(server.sockets[0].getsockname()[1]))
        loop = Loop(fps=30)
        async for frame in loop:
            while inbox:
                move = inbox.pop(0)
                print(f"frame {frame.index}: {move}")
                if move == "quit":
                    loop.stop()
    print(f"{loop.meter.fps:.1f} fps")


asyncio.run(main())
