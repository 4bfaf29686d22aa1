SwaggerUIBundle({
  url: "{% url 'api-schema' %}",
  dom_id: "#api",
  deepLinking: true,
  validatorUrl: null, // the default is another host
  requestInterceptor(request) {
    const name = "{{ csrf_cookie|escapejs }}=";
    const cookie = document.cookie.split("; ").find((each) => each.startsWith(name));
    if (cookie) request.headers["X-CSRFToken"] = cookie.slice(name.length);
    return request;
  },
});
