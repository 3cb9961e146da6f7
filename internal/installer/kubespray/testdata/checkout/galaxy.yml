version: 2.99.0
