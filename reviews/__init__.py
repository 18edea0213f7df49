import rocky.renamed
