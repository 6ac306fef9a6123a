"""The steps of a build, the pipeline that orders them, and the one driver that runs them."""
