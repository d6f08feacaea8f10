"""What is measured. An agent gets pixels and a description, never a label."""
