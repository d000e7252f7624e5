"""A folder for each study, named as in the config. The files beside them are shared."""
