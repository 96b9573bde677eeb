"""The analysis file as typed, frozen objects. Every default lives here."""
