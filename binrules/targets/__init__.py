"""Rules to text. A target spells tests and literals; a template lays them out."""
