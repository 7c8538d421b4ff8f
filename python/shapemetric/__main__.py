from shapemetric.cli import main

raise SystemExit(main())
