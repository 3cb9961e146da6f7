# Plain images and repository folders. The image is chosen by its contents, and only --package wants anything.
schema: 1
name: generic
title: the installer
