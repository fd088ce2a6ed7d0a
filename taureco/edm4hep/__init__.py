"""Reading and writing EDM4hep collections. File generations and their conventions end here."""
