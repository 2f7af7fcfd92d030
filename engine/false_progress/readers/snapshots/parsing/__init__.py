"""All that decides a snapshot's scores and rules, and so belongs in a bundle's code hash.

Prose and addresses stay outside this folder, so that rewording them dates no bundle.
"""
