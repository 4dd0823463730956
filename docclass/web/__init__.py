"""The browser pages: the HTML report and `docclass serve`."""
