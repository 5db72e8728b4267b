import io

from jigo.arena.servers.gtp import GtpServer


def talk(*lines, spec="level2", seed=0, server=None, **flags):
    """The replies of a GTP engine to the lines."""
    server, replies = server or GtpServer(spec, seed, **flags), io.BytesIO()
    server.serve(io.BytesIO("\n".join(lines).encode()), replies)
    assert replies.getvalue().endswith(b"\n\n")
    return [reply.rstrip() for reply in replies.getvalue().decode().split("\n\n")[:-1]]
