from doxa.doors.cli import main

main()
