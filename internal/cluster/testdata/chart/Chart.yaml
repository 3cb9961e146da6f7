apiVersion: v2
name: sample
version: 1.0.0
description: Has the objects that two installs of Argo CD share, and those that Helm does not check for ownership.
