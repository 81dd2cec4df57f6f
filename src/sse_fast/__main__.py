from sse_fast._cli import main

raise SystemExit(main())
