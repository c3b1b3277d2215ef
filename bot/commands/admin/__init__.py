"""`council admin`."""

from cyclopts import App

from bot.commands.admin import access, councils, money, reports

admin = App(name="admin", help="Approve workspaces, and set caps, access and named councils.")
for command in (
    *(reports.workspaces, reports.show, reports.audit),
    *(money.approve, money.revoke, money.caps),
    *(access.access, access.providers, access.channel),
    councils.councils,
):
    admin.command(command)
