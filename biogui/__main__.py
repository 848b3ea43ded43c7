from biogui.cli import main

main()
