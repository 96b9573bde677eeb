from oddsladder.cli import entry

if __name__ == "__main__":
    entry()
