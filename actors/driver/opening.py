"""The start of any conversation: agreeing on the protocol, signing in, and choosing the mode."""

from devplane.actors.driver.calls import Json, as_object, as_objects
from devplane.actors.driver.launch import Launch
from devplane.actors.driver.process import AgentProcess, SignedOutError
from devplane.schemas.errors import UserError
from devplane.schemas.text import well_formed

PROTOCOL = 1
CAPABILITIES = {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False}


async def initialize(process: AgentProcess) -> Json:
    """The agent's capabilities. In another protocol, its requests might be misread."""
    theirs = await process.request(
        "initialize", protocolVersion=PROTOCOL, clientCapabilities=CAPABILITIES
    )
    if (version := str(theirs.get("protocolVersion", PROTOCOL))) != str(PROTOCOL):
        raise UserError(
            f"{process.name} speaks version {well_formed(version[:20])} of the Agent Client "
            f"Protocol, and Devplane speaks version {PROTOCOL}. Use a release that does too; "
            "`devplane agents` shows its command."
        )
    return as_object(theirs.get("agentCapabilities"))


async def open_session(process: AgentProcess, launch: Launch, method: str, **place: object) -> Json:
    """`method` is `session/new` or `session/load`."""
    parameters = {"mcpServers": [], **place, **launch.session_options}
    try:
        return await process.request(method, **parameters)
    except SignedOutError:
        if not launch.login:
            raise
    await process.request("authenticate", **launch.login)
    return await process.request(method, **parameters)


async def choose_mode(process: AgentProcess, launch: Launch, session: str, opened: Json) -> None:
    """An agent gives its mode in one of two ways, or has none."""
    options = as_objects(opened.get("configOptions"))
    modes = [each.get("currentValue") for each in options if each.get("category") == "mode"]
    modes.append(as_object(opened.get("modes")).get("currentModeId"))
    if launch.mode and any(each not in (None, launch.mode) for each in modes):
        await process.request("session/set_mode", sessionId=session, modeId=launch.mode)
