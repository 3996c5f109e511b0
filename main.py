"""Run GNS Studio from a checkout: the same as the `gns-studio` command."""

from gns_studio.cli.main import main

if __name__ == "__main__":
    main()
