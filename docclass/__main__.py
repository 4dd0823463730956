from docclass.cli import main

main()
