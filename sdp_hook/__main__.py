from sdp_hook.cli.main import main

main()
