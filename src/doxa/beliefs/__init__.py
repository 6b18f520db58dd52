"""Learn, judge, revise and explain memories."""
