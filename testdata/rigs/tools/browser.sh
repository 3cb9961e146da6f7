debian chromium poppler-utils fonts-dejavu-core
