"""Makes fine-tuning samples from a crawl's export, through an OpenAI-compatible endpoint."""
