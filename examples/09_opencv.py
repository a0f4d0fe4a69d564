"""Video at its true rate, whatever keys are held. Give it a file, or it draws a test card."""

import sys

import cv2
import numpy as np

from steadyframe import Loop

video = cv2.VideoCapture(sys.argv[1]) if len(sys.argv) > 1 else None
fps = video and video.get(cv2.CAP_PROP_FPS)

for frame in Loop(fps=fps or 29.97, pump=cv2.pollKey):
    if ord("q") in frame.pumped:
        break
    if video is None:
        image = np.zeros((240, 480, 3), np.uint8)
        cv2.circle(image, (round(200 * frame.time) % 480, 120), 12, (255, 255, 255), -1)
    else:
        more, image = video.read()
        if not more:
            break
    cv2.imshow("q quits", image)

cv2.destroyAllWindows()
