"""Whether specs, their evidence and the files generated from them are in step."""
