"""`devplane work`. Its commands are imported only if one other than `list` is wanted."""

import click

from devplane.ops.commands.worklist import list_work


class Lazy(click.Group):
    def _load(self) -> None:
        from devplane.ops.commands import begin, land, look, rivals, steer

        for command in (
            *(begin.start, look.show, look.diff, look.export, rivals.compare, rivals.pick),
            *(steer.verify, steer.retry, steer.resume, steer.handoff, steer.approve),
            *(land.update, land.land, land.queue, land.apply),
            *(steer.cancel, steer.finish, steer.restore),
        ):
            self.add_command(command)

    def list_commands(self, ctx: click.Context) -> list[str]:
        self._load()
        return super().list_commands(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            self._load()
        return super().get_command(ctx, cmd_name)


@click.group(cls=Lazy, commands=[list_work])
def work() -> None:
    """Drive an agent in a worktree of its own until the project's checks pass."""
