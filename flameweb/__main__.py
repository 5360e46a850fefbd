from flameweb.cli import main

main()
