#!/bin/sh
# Older charts of Argo CD start the controller through a script of this name.
exec "$@"
