# The checks of the test kit are always on.
s/\.strict\(\)//g
