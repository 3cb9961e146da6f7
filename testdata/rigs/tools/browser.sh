debian chromium fonts-dejavu-core fonts-liberation pngquant poppler-utils
