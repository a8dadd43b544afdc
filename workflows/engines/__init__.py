"""The two ways to run jobs: embedded (`local`), and on YARN (`hadoop`)."""
