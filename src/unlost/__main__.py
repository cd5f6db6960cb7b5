from unlost.cli import main

main()
