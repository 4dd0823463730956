"""`docclass demo`: an invented town and two invented wine shops, served and really crawled."""
