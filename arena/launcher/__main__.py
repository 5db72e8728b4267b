from jigo.arena.cli import main

raise SystemExit(main())
