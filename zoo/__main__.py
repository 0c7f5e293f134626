from zoo.commands.main import main

raise SystemExit(main())
