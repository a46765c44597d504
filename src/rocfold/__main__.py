from rocfold.cli.main import run

run()
