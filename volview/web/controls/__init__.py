"""The controls of a page, as rows that Python describes and the browser only shows."""
