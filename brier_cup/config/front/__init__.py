"""What stands between the web server and Django, so that no thread ever waits for a client.

Django's own ASGI handler would start a thread and a database connection for each request, and
read a streamed table whole before sending it.
"""
