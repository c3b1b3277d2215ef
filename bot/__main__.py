"""`python -m bot`, the same as `council`."""

from bot.main import main

raise SystemExit(main())
