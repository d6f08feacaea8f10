"""Does a click on a captured pixel land on that pixel, whatever the monitors and their scaling?"""
