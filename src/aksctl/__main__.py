from aksctl.cli import main

main()
